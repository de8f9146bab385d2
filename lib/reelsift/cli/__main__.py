from reelsift.cli.main import main

main()
