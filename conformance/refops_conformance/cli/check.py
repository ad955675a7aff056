import sys, click
from pathlib import Path


@click.command()
@click.option("--backend", default="onnxruntime")
@click.option("--op", "ops", multiple=True)
@click.option("--cases", multiple=True)
@click.option("--profile", default="standard")
@click.option("--seed", default=0)
@click.option("--jobs", default=2)
@click.option("--strict", is_flag=True)
@click.option("--report", default="/tmp/rep")
@click.option("-o", "options", multiple=True)
def check(report, options, **kw):
    from refops_conformance.engine.run import run, Settings
    from refops_conformance.reports import terminal, folder

    r = run(Settings(options=dict(o.split("=") for o in options), **kw))
    folder.prepare_folder(Path(report))
    folder.write_folder(Path(report), r)
    print(terminal.render(r.report, lambda f: f.id))
