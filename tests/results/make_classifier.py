"""make_classifier.py FOLDER: a publicly trained ResNet, frozen and as a SavedModel.

Also writes two photos, the labels, and what this TensorFlow answers for each photo.
"""

import json
import sys
from pathlib import Path

import tensorflow as tf
import transformers
from skimage import data
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

MEAN, DEVIATION = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]

folder = Path(sys.argv[1])
model = transformers.TFResNetForImageClassification.from_pretrained("microsoft/resnet-50")


@tf.function(input_signature=[tf.TensorSpec([1, 3, 224, 224])])
def classify(pixels):
    return tf.nn.softmax(model(pixels).logits)


frozen = convert_variables_to_constants_v2(classify.get_concrete_function())
(folder / "frozen.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
module = tf.Module()
module.weights, module.classify = model.variables, classify
tf.saved_model.save(module, folder / "saved", classify)
(folder / "labels.txt").write_text("".join(f"{model.config.id2label[i]}\n" for i in range(1000)))

answers = {}
for name, photo in (("cat.jpg", data.chelsea()), ("coffee.jpg", data.coffee())):
    tf.io.write_file(str(folder / name), jpeg := tf.io.encode_jpeg(photo))
    pixels = (tf.image.resize(tf.io.decode_image(jpeg), [224, 224]) - MEAN) / DEVIATION
    scores, classes = tf.math.top_k(classify(tf.transpose(pixels, [2, 0, 1])[None])[0], 5)
    answers[name] = list(zip(classes.numpy().tolist(), scores.numpy().tolist(), strict=True))
(folder / "answers.json").write_text(json.dumps(answers))
