from safetensors.torch import load_file, save_file

from pyro_embedalign.pretrained import encoder


def change_weights(folder):
    """Changes a BERT's first layer, and forgets the encoders that are loaded, as a new process would."""
    path = folder / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
    (name,) = (name for name in weights if name.endswith("layer.0.output.dense.weight"))
    weights[name] += 0.01
    path.unlink()
    save_file(weights, path)
    encoder._SHARED.clear()
