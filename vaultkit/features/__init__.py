"""The jobs that people ask for, built from checks and transactions."""
