"""The operational import: eight entities per project, each file all or nothing."""
