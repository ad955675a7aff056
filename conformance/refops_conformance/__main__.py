from refops_conformance.cli import main

main(prog_name="refops")
