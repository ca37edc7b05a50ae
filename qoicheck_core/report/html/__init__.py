"""The templates that the report, the pages and notebooks share."""
