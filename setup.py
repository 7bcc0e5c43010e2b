"""Find the subpackages of the folders that pyproject.toml maps into `cardgym`, which setuptools' own search cannot."""

from setuptools import find_packages, setup

FOLDERS = ("envs", "agents", "cli")
inner = [f"{folder}.{package}" for folder in FOLDERS for package in find_packages(folder)]
setup(packages=["cardgym", *(f"cardgym.{package}" for package in (*FOLDERS, *inner))])
