# Empty: the run trains the Pyro model.
{}
