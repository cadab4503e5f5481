-- Marks the schema as complete, and says which version it is.
-- Written by `fleet-pipeline db scripts`; don't edit.

CREATE TABLE fleet_schema_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT fleet_schema_version_pkc PRIMARY KEY (version_num)
);

INSERT INTO fleet_schema_version (version_num) VALUES ('0002');
