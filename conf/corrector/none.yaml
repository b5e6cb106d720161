# Known links only steer training.
{}
