from goexplore_cli.main import main

main()
