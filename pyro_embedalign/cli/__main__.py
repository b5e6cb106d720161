from pyro_embedalign.cli import main

main()
