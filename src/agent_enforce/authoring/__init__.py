"""What a policy's author does with it: test it, export it, see what each tool can meet."""
