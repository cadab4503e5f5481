from fleet_pipeline.cli import main

main()
