from phatz.cli import main

main()
