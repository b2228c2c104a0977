/** An error response. Each dialect wraps it in its own envelope. */
export class Rejection extends Error {
	readonly status: number;
	readonly code: string | undefined;
	/** Whether a correct client would have avoided it. */
	readonly refused: boolean;

	constructor(status: number, message: string, { code, refused = false }: { code?: string; refused?: boolean } = {}) {
		super(message);
		this.status = status;
		this.code = code;
		this.refused = refused;
	}
}

export function invalid(message: string, code?: string): Rejection {
	return new Rejection(400, message, { code, refused: true });
}
