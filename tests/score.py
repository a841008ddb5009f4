"""Reproduces the manual's quality figures from data that you supply: `python tests/score.py --help`.

"Reproducing the figures" in docs/contributing.md says where the data is published. It is only read.
"""

from functools import wraps

import typer
from quality import answers, evidence, importing, relations, reweave, search

SCORERS = (
    *(search.search, search.languages, reweave.reweave, relations.relations),
    *(answers.conversations, answers.passages, answers.found),
    *(evidence.drafts, evidence.claims, evidence.disagreements),
    *(importing.html, importing.transcripts, importing.absorb),
)


def printing(scorer):
    @wraps(scorer)
    def command(**given):
        for name, figure in scorer(**given).items():
            print(f"{name}: {figure:.3f}" if isinstance(figure, float) else f"{name}: {figure}")

    return command


app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for scorer in SCORERS:
    app.command()(printing(scorer))

if __name__ == "__main__":
    app()
