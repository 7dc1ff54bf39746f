"""The short transformers script that `lasyn translate` is timed beside."""

import sys

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
model = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")
inputs = tokenizer("translate English to German: " + sys.stdin.read().strip(), return_tensors="pt")
ids = model.generate(**inputs, num_beams=4, early_stopping=True, max_length=300)
print(tokenizer.decode(ids[0], skip_special_tokens=True))
