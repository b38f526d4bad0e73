package flight

func listSessions(r request, _ common) (any, error) {
	sessions, _ := r.session.Observer().Holdings()
	return object{"sessions": sessions}, nil
}

func listSnapshots(r request, _ common) (any, error) {
	_, snapshots := r.session.Observer().Holdings()
	return object{"snapshots": snapshots}, nil
}

func terminateSession(r request, body struct {
	common
	ID string `json:"id"`
},
) (any, error) {
	id, err := r.session.Terminate(body.ID)
	return object{"id": id}, err
}
