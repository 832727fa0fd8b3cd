from inspector.cli.main import main

main(prog_name="inspector")
