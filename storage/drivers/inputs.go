package drivers

import "cmp"

// hasLogin reports whether the settings say who makes the requests.
func (c Config) hasLogin() bool {
	return c.Anonymous || c.Profile != "" || c.AccessKey != "" || c.SecretKey != ""
}

// ForInputs returns the settings with which inputs are reached. They are the target's, but for its
// encryption and for what Inputs says otherwise. The target's login never goes to another endpoint.
func (c Config) ForInputs() Config {
	var own Config
	if c.Inputs != nil {
		own = *c.Inputs
	}
	own.Hosts = c.Hosts
	if own.Endpoint != "" {
		// With no login of its own, the library would sign with that of the environment, which may be the target's.
		own.Anonymous = own.Anonymous || !own.hasLogin()
		return own
	}
	own.Endpoint, own.Region = c.Endpoint, cmp.Or(own.Region, c.Region)
	own.PathStyle = cmp.Or(own.PathStyle, c.PathStyle)
	if !own.hasLogin() {
		own.AccessKey, own.SecretKey, own.Profile, own.Anonymous = c.AccessKey, c.SecretKey, c.Profile, c.Anonymous
		own.RequesterPays = own.RequesterPays || c.RequesterPays
	}
	return own
}
