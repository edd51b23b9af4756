import { api } from "../api/client";
import { useQuery } from "../api/query";

export function useForm(kind: "run" | "robustify" | "evaluate") {
  return useQuery([kind], () => api.GET("/api/v1/forms/{kind}", { params: { path: { kind } } }));
}
