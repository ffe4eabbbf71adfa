from paribus.commands.main import main

main()
