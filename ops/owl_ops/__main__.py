from owl_ops.cli.root import main

main()
