"""The features behind the commands, one package each, built from checks and transactions."""
