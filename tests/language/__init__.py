"""Tests of language models, with generated GGUF files and llama.cpp as their reference."""
