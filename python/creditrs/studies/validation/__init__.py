"""The validation study: judging a model, ours or anyone's, without refitting it."""
