"""One function for each command. `phatz` exports them lazily, so that a command imports only what it uses."""
