package flight

// The actions here work on names.

type nameBody struct {
	common
	Name string `json:"name"`
}

type viewBody struct {
	nameBody
	Global bool `json:"global"`
}

func createView(r request, body struct {
	viewBody
	Frame   string `json:"frame"`
	Replace bool   `json:"replace"`
},
) (any, error) {
	return object{}, r.session.CreateView(r.ctx, body.Name, body.Frame, body.Global, body.Replace)
}

func dropView(r request, body viewBody) (any, error) {
	dropped, err := r.session.DropView(body.Name, body.Global)
	return object{"dropped": dropped}, err
}

func listTables(r request, body struct {
	common
	Schema string `json:"schema"`
},
) (any, error) {
	tables, err := r.session.ListTables(body.Schema)
	return object{"tables": tables}, err
}

func cacheTable(r request, body struct {
	nameBody
	StorageLevel string `json:"storageLevel"`
},
) (any, error) {
	return object{}, r.session.CacheTable(r.ctx, body.Name, body.StorageLevel, r.progress(body.common))
}

func uncacheTable(r request, body nameBody) (any, error) {
	return object{}, r.session.UncacheTable(body.Name)
}

func isCached(r request, body nameBody) (any, error) {
	cached, err := r.session.IsCached(body.Name)
	return object{"cached": cached}, err
}

func clearCache(r request, _ common) (any, error) { return object{}, r.session.ClearCache() }
