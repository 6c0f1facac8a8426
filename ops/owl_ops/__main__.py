from owl_ops.cli import main

main()
