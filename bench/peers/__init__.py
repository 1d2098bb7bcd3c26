"""The same flow in the libraries that people use today. Each module has the three functions of `Peer`."""
