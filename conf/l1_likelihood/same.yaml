# Empty: L1 has the same kind of output layer as L2.
{}
