"""The interview record, and one module a stage: a record goes in and a record comes out."""
