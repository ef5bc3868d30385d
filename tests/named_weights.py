"""A model's weights under short names, for tests that work its equations out by hand."""

import numpy as np


def weights_of(model):
    """Each is named by its layer and itself, as in dense.kernel."""
    return {".".join(v.path.split("/")[-2:]): v.numpy() for v in model.variables}


def shaken(job):
    """Gives the job's model random weights, so that none is zero, and returns both."""
    rng = np.random.default_rng(0)
    for variable in job.model.trainable_variables:
        variable.assign(rng.normal(0, 0.3, variable.shape))
    return job, weights_of(job.model)
