# The scores are those of decode.rule, and known links only steer training.
{}
