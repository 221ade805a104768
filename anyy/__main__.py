from anyy.cli.main import main

main()
