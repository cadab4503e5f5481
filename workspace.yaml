load_from:
  - python_module:
      module_name: fleet_pipeline.definitions
      location_name: fleet_pipeline
