"""transformers, peft and safetensors: loading, generating and fine-tuning."""

import json
from pathlib import Path

import peft
import safetensors.numpy
import safetensors.torch
import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer

TOLERANCE = {"full_smollm": 1e-3, "full_bert": 1e-3}
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
SIZES = {
    "vocab_size": 64,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "initializer_range": 0.2,  # Or the logits would be too close for their order to mean much.
}
DECODER = SIZES | {
    "num_key_value_heads": 2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


def reloaded(auto, kind, sizes, **options):
    """A random model, as `from_pretrained` gives it after `save_pretrained`."""
    auto.from_config(AutoConfig.for_model(kind, **sizes)).save_pretrained("model")
    return auto.from_pretrained("model", **options)


def llama(**options):
    return reloaded(AutoModelForCausalLM, "llama", DECODER, **options)


def batch():
    """Two sequences, of which the first is padded on the left."""
    ids = torch.randint(3, 64, (2, 7))
    ids[0, :2] = 0
    return {"input_ids": ids, "attention_mask": (ids != 0).long()}


def with_labels(inputs):
    return inputs | {"labels": inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, -100)}


def generations(model, inputs, count=6):
    def generate(**options):
        return model.generate(**inputs, max_new_tokens=count, **options)

    beams = generate(num_beams=3, do_sample=False, output_scores=True, return_dict_in_generate=True)
    return {
        "greedy": generate(do_sample=False),
        "beams": [beams.sequences, beams.sequences_scores],
        "sampled": generate(do_sample=True, top_k=20, top_p=0.9, repetition_penalty=1.2),
    }


def fine_tuned(model, inputs):
    """The losses and the gradients' norms of two steps, and the last gradients' first elements."""
    trained = {name: each for name, each in model.train().named_parameters() if each.requires_grad}
    # A large eps, or Adam would make whole steps of the rounding errors in gradients that are 0.
    optimizer, steps = torch.optim.AdamW(trained.values(), 1e-3, eps=1e-4), []
    for _ in range(2):
        optimizer.zero_grad()
        loss = model(**inputs).loss
        loss.backward()
        steps.append([loss, torch.nn.utils.clip_grad_norm_(trained.values(), 1)])
        optimizer.step()
    gradients = [each.grad.flatten()[:16] for each in trained.values() if each.grad is not None]
    return steps, list(trained), torch.cat(gradients)


def small_llama_is_saved_and_loaded():
    model = llama()
    return {
        "file": safetensors.numpy.load_file("model/model.safetensors"),
        "buffers": dict(model.named_buffers()),  # They are not in the file, and are made on meta.
        "logits": model(**batch()).logits,
        "repr": repr(model),
    }


def small_llama_generates():
    return generations(llama(), batch())


def small_llama_is_fine_tuned():
    return fine_tuned(llama(attn_implementation="eager"), with_labels(batch()))


def small_llama_in_16_bits():
    return [llama(dtype=dtype)(**batch()).logits for dtype in (torch.float16, torch.bfloat16)]


def small_llama_70b_on_meta():
    sizes = {"hidden_size": 8192, "intermediate_size": 28672, "num_hidden_layers": 80}
    config = AutoConfig.for_model("llama", num_attention_heads=64, num_key_value_heads=8, **sizes)
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config)
        logits = model(torch.zeros(4, 2048, dtype=torch.long)).logits
    return model.num_parameters(), logits.shape, logits.device


def small_lora():
    config = peft.LoraConfig(r=4, lora_dropout=0.1, task_type="CAUSAL_LM")
    model, inputs = peft.get_peft_model(llama(), config), with_labels(batch())
    training = fine_tuned(model, inputs)
    model.save_pretrained("adapter")
    loaded = peft.PeftModel.from_pretrained(
        AutoModelForCausalLM.from_pretrained("model"), "adapter"
    )
    return training, loaded(**inputs).logits, loaded.merge_and_unload()(**inputs).logits


def small_bert():
    model = reloaded(transformers.AutoModelForMaskedLM, "bert", SIZES)
    inputs = with_labels(batch())
    is_tied = model.get_output_embeddings().weight is model.get_input_embeddings().weight
    classifier = transformers.AutoModelForSequenceClassification.from_pretrained("model")
    training = fine_tuned(classifier, inputs | {"labels": torch.tensor([1, 0])})
    return is_tied, model(**inputs).logits, training


def small_safetensors():
    names = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 uint16 float8_e5m2"
    values = torch.arange(12).view(3, 4)
    tensors = {name: values.to(getattr(torch, name)) for name in names.split()}
    tensors |= {"empty": torch.ones(0, 2), "scalar": torch.tensor(2.5), "row": values.clone()[1]}
    safetensors.torch.save_file(tensors, "x.safetensors", {"note": "text"})
    content = Path("x.safetensors").read_bytes()
    with safetensors.safe_open("x.safetensors", "pt") as file:
        parts = [file.get_slice("bfloat16")[1:, ::2], file.get_slice("int16")[0], file.metadata()]
    loaded = safetensors.torch.load_file("x.safetensors")
    loaded["float32"].zero_()  # The file is mapped, and must not change.
    assert Path("x.safetensors").read_bytes() == content
    return content, parts, loaded, dict(sorted(safetensors.torch.load(content).items()))


def small_safetensors_with_shared_tensors():
    def tied():
        model = torch.nn.Sequential(torch.nn.Embedding(4, 3), torch.nn.Linear(3, 4))
        model[1].weight = model[0].weight
        return model

    saved, loaded = tied(), tied()
    try:
        refusal = safetensors.torch.save(saved.state_dict())
    except RuntimeError as error:
        refusal = "share memory" in str(error)
    safetensors.torch.save_model(saved, "x.safetensors")
    safetensors.torch.load_model(loaded, "x.safetensors")
    return refusal, list(safetensors.numpy.load_file("x.safetensors")), loaded.state_dict()


def full_other_ways_to_load():
    model, inputs = llama(), batch()
    model.save_pretrained("shards", max_shard_size="20KB")
    model.config.save_pretrained("pickled")
    torch.save(model.state_dict(), "pickled/pytorch_model.bin")
    ways = [("shards", {}), ("pickled", {}), ("model", {"device_map": "auto"})]
    models = [AutoModelForCausalLM.from_pretrained(path, **options) for path, options in ways]
    models[0].resize_token_embeddings(70, mean_resizing=False)
    index = json.loads(Path("shards/model.safetensors.index.json").read_text())
    return index, [each(**inputs).logits for each in models]


def full_other_ways_to_generate():
    model, inputs = llama(), {"input_ids": torch.randint(3, 64, (1, 7))}
    ways = [
        {"use_cache": False},
        {"cache_implementation": "static"},
        {"no_repeat_ngram_size": 2, "min_new_tokens": 4, "bad_words_ids": [[5], [6, 7]]},
        {"prompt_lookup_num_tokens": 2},
        {"assistant_model": llama()},
        {"do_sample": True, "min_p": 0.1, "temperature": 0.7, "num_return_sequences": 2},
        {"do_sample": True, "typical_p": 0.8, "epsilon_cutoff": 1e-3, "eta_cutoff": 1e-3},
        {"do_sample": True, "num_beams": 2},
    ]
    return [model.generate(**inputs, max_new_tokens=8, **options) for options in ways]


def full_gradient_checkpointing():
    model = llama()
    model.gradient_checkpointing_enable()
    return fine_tuned(model, with_labels(batch()))


def full_other_adapters():
    configs = [
        peft.LoraConfig(use_dora=True, target_modules="all-linear"),
        peft.LoraConfig(init_lora_weights="gaussian", target_modules=["embed_tokens", "q_proj"]),
        peft.IA3Config(),
        peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3),
        peft.PrefixTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3),
    ]
    return [
        fine_tuned(peft.get_peft_model(llama(), each), with_labels(batch())) for each in configs
    ]


def full_trainer():
    rows = [{"input_ids": ids, "labels": ids} for ids in torch.randint(3, 64, (12, 7))]
    arguments = transformers.TrainingArguments(
        "runs",
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        num_train_epochs=2,
        learning_rate=1e-3,
        logging_steps=1,
        save_steps=4,
        disable_tqdm=True,
    )
    results = []
    for checkpoint in (None, "runs/checkpoint-4"):
        trainer = transformers.Trainer(llama(), arguments, train_dataset=rows, eval_dataset=rows)
        trainer.train(resume_from_checkpoint=checkpoint)
        losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
        results.append([losses, trainer.evaluate()["eval_loss"], trainer.predict(rows).predictions])
    return results


def decoder(kind, **sizes):
    model, inputs = reloaded(AutoModelForCausalLM, kind, DECODER | sizes), batch()
    return generations(model, inputs), fine_tuned(model, with_labels(inputs))


def full_gpt2():
    return decoder("gpt2")


def full_qwen2():
    return decoder("qwen2")


def full_mistral():
    return decoder("mistral", sliding_window=4)


def full_gemma2():
    return decoder("gemma2", head_dim=8, sliding_window=4)


def full_mixtral():
    return decoder("mixtral", num_local_experts=4, output_router_logits=False)


def full_mamba():
    return decoder("mamba", state_size=4)


def full_gemma3_with_a_mask_function():
    sizes = {"head_dim": 8, "sliding_window": 4, "use_bidirectional_attention": True}
    return reloaded(AutoModel, "gemma3_text", DECODER | sizes)(**batch()).last_hidden_state


def full_t5():
    sizes = {"vocab_size": 64, "d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2}
    auto, inputs = transformers.AutoModelForSeq2SeqLM, batch()
    model = reloaded(auto, "t5", sizes | {"decoder_start_token_id": 0})
    return generations(model, inputs), fine_tuned(model, with_labels(inputs))


def full_vit():
    auto = transformers.AutoModelForImageClassification
    model = reloaded(auto, "vit", SIZES | {"image_size": 16, "patch_size": 4})
    larger = model(torch.randn(1, 3, 24, 24), interpolate_pos_encoding=True).logits
    inputs = {"pixel_values": torch.randn(2, 3, 16, 16), "labels": torch.tensor([1, 0])}
    return larger, fine_tuned(model, inputs)


def full_whisper():
    sizes = {"vocab_size": 64, "d_model": 24, "num_mel_bins": 8, "max_source_positions": 10}
    tokens = {f"{name}_token_id": 1 for name in ("pad", "bos", "eos", "decoder_start")}
    auto = transformers.AutoModelForSpeechSeq2Seq
    model = reloaded(auto, "whisper", sizes | tokens | {"begin_suppress_tokens": None})
    inputs = {"input_features": torch.randn(2, 8, 20)}
    generated = model.generate(**inputs, max_new_tokens=5)
    return generated, fine_tuned(model, inputs | {"labels": torch.randint(3, 64, (2, 5))})


def full_smollm():
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM)
    model = AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32)
    question = [{"role": "user", "content": "What is the capital of France?"}]
    inputs = tokenizer.apply_chat_template(
        question, add_generation_prompt=True, return_tensors="pt"
    )
    generated = generations(model, inputs, 10)
    assert "Paris" in tokenizer.decode(generated["greedy"][0])
    adapted = peft.get_peft_model(model, peft.LoraConfig(r=4))
    return generated, fine_tuned(adapted, with_labels(dict(inputs)))


def full_bert():
    name, texts = "distilbert/distilbert-base-uncased", ["A fine film.", "Dull, and far too long."]
    inputs = dict(AutoTokenizer.from_pretrained(name)(texts, padding=True, return_tensors="pt"))
    states = AutoModel.from_pretrained(name)(**inputs).last_hidden_state
    classifier = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    return states, fine_tuned(classifier, inputs | {"labels": torch.tensor([1, 0])})


def full_pipelines():
    fill = transformers.pipeline("fill-mask", "distilbert/distilbert-base-uncased", device="cpu")
    write = transformers.pipeline("text-generation", "distilbert/distilgpt2", device="cpu")
    return fill("Paris is the [MASK] of France."), write("Once upon a time", max_new_tokens=8)
