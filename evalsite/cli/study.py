"""`blindeval study`: a study from its file to its results. A command loads only its own module."""

from importlib import import_module

import click

from ..loading import for_good

BY_MODULE = {
    "creating": "create replace-files",
    "importing": "import",
    "drafts": "tells plan preview",
    "launching": "launch",
    "inviting": "invite",
    "listing": "list log",
    "following": "attention status raters export",
    "amending": (
        "abandon add-member add-rater clone deadline delete exclude raise-ratings reassign remove-member "
        "reopen resend tag-rater waive-calibration withdraw"
    ),
    "closing": "look close unblind",
    "findings": "results cases share",
    "repeating": "repeat wait",
    "publishing": "report declare registration bundle replicate",
}
_MODULES = {name: module for module, names in BY_MODULE.items() for name in names.split()}


class _StudyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        with for_good():
            defined = vars(import_module(f".{_MODULES[cmd_name]}", __package__)).values()
        return next(each for each in defined if isinstance(each, click.Command) and each.name == cmd_name)


@click.group(cls=_StudyCommands)
def study() -> None:
    """Create, launch, follow, unblind and export studies."""
