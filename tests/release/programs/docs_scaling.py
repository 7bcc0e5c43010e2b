import numpy as np

from cardgym.envs import TableBatch

batch = TableBatch("DouDizhuPlay-v0", size=4096, seed=0, dtype=np.int8, threads=2)
payoffs, done = batch.step(batch.mask.argmax(axis=1))
