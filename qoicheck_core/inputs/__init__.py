"""Data that users upload: tables, Stan's JSON, and data sets simulated elsewhere."""
