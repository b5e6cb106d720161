# Empty: an L2 word that translates nothing is generated from NULL.
{}
