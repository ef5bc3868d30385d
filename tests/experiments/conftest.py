import functools

import numpy as np
import pytest

from experiments import fofe_knn, fofe_pretrain, hcan_train

COMMANDS = {"hcan": hcan_train, "fofe": fofe_pretrain}
# Both draw at random, end an epoch on a short batch, and split unevenly between two replicas.
FLAGS = {
    "hcan": ["--flagfile=hcan_sample", "--epochs=3", "--monitor=loss"],
    "fofe": ["--flagfile=fofe_sample", "--batch_size=96", "--targets_kept=0.8", "--eval_steps=99"],
}


class Trainer:
    """One model's training command, and an unbroken run of it on one device."""

    def __init__(self, model, home):
        self.model, self.home, self.module = model, home, COMMANDS[model]

    def argv(self, folder, *flags):
        return [*FLAGS[self.model], "--precision=float32", f"--model_dir={folder}", *flags]

    def command(self, folder, *flags):
        return [self.module.__name__.partition(".")[2], *self.argv(folder, *flags)]

    def train(self, folder, *flags):
        return self.module.train(self.argv(folder, *flags))[0]

    @functools.cached_property
    def reference(self):
        result = self.train(self.home)
        assert result["training"]["best_step"] == result["training"]["step"]
        if self.model == "fofe":
            fofe_knn.build([f"--model_dir={self.home}"])
        return self.home

    def assert_matches(self, folder, tolerance=0.0):
        expected, actual = (dict(np.load(f / "weights.npz")) for f in (self.reference, folder))
        assert expected.keys() == actual.keys()
        for name in expected:
            np.testing.assert_allclose(actual[name], expected[name], 0, tolerance, err_msg=name)


@pytest.fixture(scope="session")
def trainers(tmp_path_factory, _no_real_data):
    return {model: Trainer(model, tmp_path_factory.mktemp(model)) for model in COMMANDS}


@pytest.fixture(params=COMMANDS)
def trainer(request, trainers):
    return trainers[request.param]


@pytest.fixture
def fofe(trainers):
    """For behaviour that the models share. Its step is the quicker to trace."""
    return trainers["fofe"]
