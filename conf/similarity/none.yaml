# No pretrained encoder weighs the links.
{}
