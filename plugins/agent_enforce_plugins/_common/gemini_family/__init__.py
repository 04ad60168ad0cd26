"""What Gemini CLI and its fork Qwen Code still have in common."""
