"""From YAML sources to the rules that apply to one repository."""
