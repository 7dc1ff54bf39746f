from lasyn.cli import main

main()
