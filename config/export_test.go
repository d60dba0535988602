package config

// Secrets lets tests see the secrets that are too short for Masker as well.
func (c *Config) Secrets() []string { return c.secrets() }
