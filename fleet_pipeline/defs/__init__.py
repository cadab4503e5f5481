"""All of Dagster, and only Dagster. `location` puts the definitions together; `local` runs them."""
