(ns crew (:require [babashka.process :refer [shell]]))
(defn ^:private send! [pane & keys] ; a comment
  #_(ignored) (apply shell {:continue true} "tmux" "send-keys" "-t" pane keys))
(doseq [n #{1 2.5 3/4}] `(~n ~@[\a \newline]) (send! @n (str "serve \"" #"a+" #?(:bb 1) #(inc %))))
