"""What the training commands share: each names a kind of model, and this does the rest."""

import dataclasses
import functools
from collections.abc import Sequence

from common.corpora.task import TaskSettings, load_task
from common.runs.kind import Inputs, Kind
from experiments import cli, seeds
from experiments.seeds import Trained as Trained
from wsd_tag import kinds
from wsd_tag.arguments import Arguments
from wsd_tag.command.flags import UnknownFlagError
from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings, setting

_OWN_COMMANDS = {"fofe": "fofe_pretrain", "fast": "fast_train", "frontend": "frontend_train"}


@dataclasses.dataclass(frozen=True)
class _ModelFlag(Settings):
    model: str = setting("", "The kind of model.")


def kind_named(name: str) -> Kind:
    return kinds.declared(name)


def command_of(name: str) -> str:
    """The command that trains a kind. hcan_train takes any by --model."""
    return _OWN_COMMANDS.get(name, "hcan_train")


def chosen_kind(argv: Sequence[str], default: str) -> str:
    """The kind that --model names. Any other value is left for the `default` kind to judge."""
    name = cli.peek(argv, "model")
    return name if name and name in kinds.names() else default


def arguments_of(
    name: str, argv: Sequence[str], doc: str | None = "", *more: type[Settings]
) -> Arguments:
    kind = kind_named(name)
    groups = (*kind.all_settings, *more)
    flags = {field.name for group in groups for field in dataclasses.fields(group)}
    if "model" not in flags and cli.peek(argv, "model") == name:
        groups = (_ModelFlag, *groups)
    try:
        return cli.parse(argv, doc, *groups, ignoring=kind.ignored_settings)
    except UnknownFlagError as error:
        raise WsdError(f"{error} (the kind of model is {name})") from None


def inputs_of(name: str, arguments: Arguments) -> Inputs:
    """What a run would read, and what makes its job, for code that takes the steps itself."""
    kind, task = kind_named(name), load_task(arguments.settings(TaskSettings))
    return kind.inputs(kind.adjusted(arguments, task), task)


def train(name: str, argv: Sequence[str]) -> Trained:
    return _trained(name, arguments_of(name, argv))


def main(name: str, argv: Sequence[str], doc: str | None) -> None:
    """The whole of a training command."""
    arguments = arguments_of(name, argv, doc, seeds.SeedsSettings)
    seeds.run_each(arguments, functools.partial(_trained, name))


def _trained(name: str, arguments: Arguments) -> Trained:
    result, task, was_finished = kind_named(name).train(arguments)
    if was_finished:
        print(f"{arguments.given['model_dir']} is finished, and is left as it is.")
    return result, task
