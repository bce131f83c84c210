"""The public data as another tool's input, with a script that runs that tool."""
