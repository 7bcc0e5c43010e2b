"""The ways in which the server says no. Any other `InputError` is a bad request."""

from http import HTTPStatus

from starlette.responses import JSONResponse

from cardgym.envs import InputError


class Refusal(InputError):
    def __init__(self, status: HTTPStatus, message: str, zh: str | None = None) -> None:
        super().__init__(message, zh)
        self.status = status


def refusal_response(error: InputError) -> JSONResponse:
    status = error.status if isinstance(error, Refusal) else HTTPStatus.BAD_REQUEST
    # A message may quote a user's text, in which half a surrogate pair would not encode.
    en, zh = (words.encode(errors="backslashreplace").decode() for words in (str(error), error.zh))
    return JSONResponse({"error": {"en": en, "zh": zh}}, status)
